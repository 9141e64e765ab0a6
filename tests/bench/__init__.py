"""Measures Syncron against its targets. Run it as `./dev bench`."""
