"""Other web servers, serving our export with our headers, access logs off, on one core."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Command, Server, free_port, started

CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE: Command = ["taskset", "-c", str(CORES[0])]
LOAD_CORE: Command = ["taskset", "-c", str(CORES[-1])]

HEADERS = {
    "Cache-Control": "max-age=0",
    "Vary": "Accept-Encoding",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox",
}
# What Debian's nginx.conf turns on.
STOCK = "sendfile on; tcp_nopush on;"
TUNED = "open_file_cache max=40000 inactive=1h; open_file_cache_valid 1h; keepalive_requests 1000000000;"
TUNED_SENDFILE = f"{TUNED} {STOCK}"


@contextlib.contextmanager
def configured(config: str, command: Command, port: int, tls: bool = False) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "config")
        file.write_text(config.replace("$SCRATCH", scratch))
        home = [f"XDG_DATA_HOME={scratch}", f"XDG_CONFIG_HOME={scratch}"]
        with started([*SERVER_CORE, "env", *home, *command, file], port, tls) as server:
            yield server


def nginx(
    site: str, tuning: str, keys: Path | None = None, http: str = ""
) -> contextlib.AbstractContextManager[Server]:
    port = free_port()
    tls = f"""ssl http2; ssl_certificate {keys}/cert.pem; ssl_certificate_key {keys}/key.pem;
        ssl_protocols TLSv1.3; ssl_session_cache shared:tls:10m"""
    paths = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    config = f"""
        daemon off; master_process off; pid $SCRATCH/pid; error_log stderr;
        events {{ worker_connections 4096; }}
        http {{
            access_log off; {" ".join(f"{name}_temp_path $SCRATCH/{name};" for name in paths)}
            types {{ text/markdown md; application/json json; application/gzip gz; text/html html; }}
            {http}
            server {{ listen 127.0.0.1:{port} {tls if keys else ""}; {tuning} {site} }}
        }}"""
    unlimited = ["sh", "-c", 'ulimit -n "$(ulimit -Hn)"; exec nginx -c "$0"']
    return configured(config, unlimited, port, tls=bool(keys))


def files(web_root: Path) -> str:
    """The nginx directives that serve a folder."""
    return f"root {web_root};" + "".join(f"add_header {k} '{v}';" for k, v in HEADERS.items())


def h2o(web_root: Path, keys: Path | None = None) -> contextlib.AbstractContextManager[Server]:
    port = free_port()
    tls = f"ssl: {{certificate-file: {keys}/cert.pem, key-file: {keys}/key.pem, ocsp-update-interval: 0}}"
    config = [
        f"listen: {{host: 127.0.0.1, port: {port}, {tls if keys else ''}}}",
        "num-threads: 1",
        "file.mime.addtypes: {text/markdown: .md}",
        *(f"header.add: '{name}: {value}'" for name, value in HEADERS.items()),
        f"hosts: {{default: {{paths: {{/: {{file.dir: {web_root}}}}}}}}}",
    ]
    return configured("\n".join(config), ["h2o", "-c"], port, tls=bool(keys))


def caddy(web_root: Path) -> contextlib.AbstractContextManager[Server]:
    port = free_port()
    headers = "\n".join(f"header {name} {value}" for name, value in HEADERS.items())
    site = f"http://:{port} {{\nbind 127.0.0.1\nroot * {web_root}\n{headers}\nfile_server\n}}"
    config = f"{{\nadmin off\nauto_https off\n}}\n{site}\n"
    return configured(config, ["caddy", "run", "--adapter", "caddyfile", "--config"], port)
