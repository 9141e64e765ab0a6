"""Building from the repository and from the release tarball, on machines that have nothing."""

import os
import shutil

from container import USER, Folder, bare_root, execute, server_root, with_packages
from harness import SOURCE
from sim.fivetran import Fivetran

LIBRARIES = ("libglib2.0-dev libevent-dev libcurl4-openssl-dev libjansson-dev libsystemd-dev "
             "libinih-dev libsqlite3-dev")


def test_the_tarball_builds_without_autotools_or_lowdown_and_runs(release):
    root = with_packages(server_root(release), f"gcc libc6-dev make pkgconf {LIBRARIES}")
    with Folder(root, "tarball") as folder:
        shutil.copy(os.environ["SYNCRON_TARBALL"], folder.path(f"/home/{USER}"))
        folder.run("tar -xf syncron-*.tar.gz; cd syncron-*/\n"
                   "./configure --sysconfdir=/etc --localstatedir=/var --runstatedir=/run\n"
                   'make -j"$(nproc)"; sudo make install', USER)
        with folder.booted() as machine:
            with machine.network():
                fivetran = Fivetran()
            with fivetran:
                orders = fivetran.add("orders")
                machine.run("systemd-sysusers; systemd-tmpfiles --create syncron.conf")
                machine.write("/etc/syncron/fivetran.key", fivetran.key, 0o600)
                machine.write("/etc/syncron/fivetran.secret", fivetran.secret, 0o600)
                machine.write("/etc/syncron/conf.d/jobs.conf",
                              f"[fivetran]\nurl = {fivetran.url}\n"
                              "[job orders]\nconnector = orders\n")
                machine.run("systemctl enable --now syncrond; syncronctl run orders --wait")
                assert len(orders.syncs) == 1
                assert "SIGHUP" in machine.run("man syncrond")


def test_the_readmes_two_commands_work_in_a_fresh_clone(release):
    with Folder(bare_root(release), "clone") as folder:
        execute("git", "-c", "safe.directory=*", "clone", "--bare", "--no-local", SOURCE,
                folder.path("/srv/syncron.git"))
        folder.run(f"chown -R {USER} /srv/syncron.git")
        folder.run("git clone file:///srv/syncron.git", USER)
        for command in ("./dev demo", "./dev test"):
            assert command in (SOURCE / "README.md").read_text()
            print(folder.run(f"cd syncron; {command}", USER)[-3000:])
