"""A systemd unit that runs the agent with no privileges, and with hard limits."""

import ipaddress
import re
import socket
import sys
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import opensolve
from opensolve.client.daemon import GRACE_SECONDS
from opensolve.errors import Refusal

REFUSED = 78  # the exit status after which a restart cannot help

_UNIT = """\
[Unit]
Description=OpenSolve agent
Wants=network-online.target
After=network-online.target

[Service]
ExecStart={command}
EnvironmentFile={secrets}
LoadCredential=claw.config.json:{config}
Restart=on-failure
RestartSec=10
RestartPreventExitStatus={refused}
TimeoutStopSec={patience}

# CPU and memory
CPUQuota={cpu}%
MemoryMax={memory}M
MemorySwapMax=0
TasksMax=128
LimitNOFILE=256
LimitCORE=0

# Files: it can read the system and its own program, sees no home folder, and writes only to a /tmp of its own.
DynamicUser=yes
ProtectSystem=strict
ProtectHome=tmpfs
BindReadOnlyPaths={program}
InaccessiblePaths=-/media -/mnt -/srv -/var/lib -/var/log
PrivateTmp=yes
PrivateDevices=yes
ProtectProc=invisible
ProcSubset=pid
LimitFSIZE=16M
UMask=0077

# Network: it listens on nothing, and reaches {reach}.
RestrictAddressFamilies=AF_INET AF_INET6
SocketBindDeny=any
IPAddressDeny={denied}
IPAddressAllow={allowed}

# Privileges
NoNewPrivileges=yes
CapabilityBoundingSet=
PrivateUsers=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
LockPersonality=yes
MemoryDenyWriteExecute=yes
RestrictNamespaces=yes
RestrictRealtime=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallFilter=~@privileged @resources
SystemCallErrorNumber=EPERM

[Install]
WantedBy=multi-user.target
"""
_PRIVATE = "localhost link-local multicast 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7"


def unit_text(config: Path, secrets: Path, urls: Iterable[str], *, cpu: int, memory: int, pinned: bool) -> str:
    """Providers' addresses change, so the unit lists them only if `pinned`. Otherwise it blocks private networks."""
    needed = {address for url in urls for address in _addresses(url)} | _name_servers()
    allowed = sorted(address for address in needed if pinned or not ipaddress.ip_address(address).is_global)
    command = [sys.executable, "-I", "-m", "opensolve", "agent", "run", "--config"]
    return _UNIT.format(
        command=" ".join(_quoted(word).replace("$", "$$") for word in command) + " %d/claw.config.json",
        secrets=_plain(secrets),
        config=_plain(config),
        refused=REFUSED,
        patience=GRACE_SECONDS + 15,
        cpu=cpu,
        memory=memory,
        program=" ".join(_quoted(str(folder)) for folder in _program_folders()),
        reach="only its site, provider and name servers" if pinned else "no private address that it does not need",
        denied="any" if pinned else _PRIVATE,
        allowed=" ".join(allowed),
    )


def environment_text(variables: dict[str, str]) -> str:
    escaped = {name: re.sub(r'["\\$`]', r"\\\g<0>", value) for name, value in variables.items()}
    return "".join(f'{name}="{value}"\n' for name, value in escaped.items())


def _program_folders() -> list[Path]:
    """The folders of Python and OpenSolve, which the unit must expose because they may be in a home folder."""
    folders = {Path(folder).resolve() for folder in (sys.prefix, sys.base_prefix, *opensolve.__path__)}
    return sorted(folder for folder in folders if not folders & set(folder.parents))


def _addresses(url: str) -> set[str]:
    host = urlsplit(url).hostname
    try:
        return {str(found[4][0]).partition("%")[0] for found in socket.getaddrinfo(host, None)}
    except (OSError, UnicodeError):
        raise Refusal(f"{host} cannot be looked up, so the unit's limits on the network cannot be written.") from None


def _name_servers() -> set[str]:
    file = Path("/etc/resolv.conf")
    return set(re.findall(r"^nameserver\s+([0-9A-Fa-f.:]+)", file.read_text() if file.exists() else "", re.MULTILINE))


def _plain(path: Path | str) -> str:
    if not str(path).isprintable() or str(path).endswith("\\"):
        raise Refusal(f"A unit cannot name the path {str(path)!r}.")
    return str(path).replace("%", "%%")


def _quoted(word: str) -> str:
    return '"' + _plain(word).replace("\\", "\\\\").replace('"', '\\"') + '"'
