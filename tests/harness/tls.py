"""Throwaway TLS certificates."""
import secrets
import subprocess
from pathlib import Path


class Certificates:
    """A new authority (`ca`), and a certificate (`cert`, `key`) that it signed for `names`."""

    def __init__(self, folder: Path, names: str = "DNS:localhost,IP:127.0.0.1,IP:::1"):
        folder.mkdir(parents=True, exist_ok=True)
        self.ca, self.cert, self.key = (folder / f"{name}.pem" for name in ("ca", "cert", "key"))
        ca_key = folder / "ca-key.pem"
        self.issue(self.ca, ca_key, f"Test authority {secrets.token_hex(4)}",
                   "-addext", "keyUsage=keyCertSign")
        self.issue(self.cert, self.key, names.split(",")[0].partition(":")[2],
                   "-CA", self.ca, "-CAkey", ca_key, "-addext", f"subjectAltName={names}",
                   "-addext", "basicConstraints=CA:FALSE")
        self.server_flags = [f"--ssl-ca={self.ca}", f"--ssl-cert={self.cert}",
                             f"--ssl-key={self.key}"]

    @staticmethod
    def issue(certificate: Path, key: Path, subject: str, *options: str | Path) -> None:
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-noenc", "-days", "2", "-subj",
                        f"/CN={subject}", "-out", certificate, "-keyout", key, *options],
                       check=True, capture_output=True)
