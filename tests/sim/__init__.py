"""Loopback stand-ins for the services that Syncron talks to."""
