"""Real servers on loopback, started and stopped by the tests."""

import json
import os
import secrets
import socket
import subprocess
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress

import boto3
import psutil

from tests.support.tools import tool

# A name that resolves nowhere. MinIO takes <bucket>.<DOMAIN> in a Host header for that bucket.
DOMAIN = "obs.invalid"
# Kubernetes 1.26 is the first to have these on.
_GATES_OF_THE_OLDEST = "JobPodFailurePolicy=true,PodDisruptionConditions=true"


def eventually(check, seconds=60, pause=0.1):
    """Waits for `check` to give something true, and returns it."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"not true after {seconds} s: {check}"
        time.sleep(pause)
    return value


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def fetch(url, seconds=5):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=seconds)


def answers(url):
    with suppress(OSError), fetch(url):
        return True
    return False


@contextmanager
def running(command, log, **environment):
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def s3_client():
    return boto3.Session().client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])


@contextmanager
def minio(folder):
    address = f"127.0.0.1:{free_port()}"
    with running(
        [tool("minio"), "server", folder / "data", "--address", address, "--certs-dir", folder / "certs"],
        folder / "minio.log",
        MINIO_ROOT_USER=os.environ["AWS_ACCESS_KEY_ID"],
        MINIO_ROOT_PASSWORD=os.environ["AWS_SECRET_ACCESS_KEY"],
        MINIO_DOMAIN=DOMAIN,
        MINIO_BROWSER="off",
        MINIO_UPDATE="off",
        MINIO_CALLHOME_ENABLE="off",
    ):
        eventually(lambda: answers(f"http://{address}/minio/health/cluster"))
        yield f"http://{address}"


def write_kubeconfig(path, cluster, token):
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
    }
    path.write_text(json.dumps(config))
    return path


@contextmanager
def control_plane(folder, crds, *, oldest=False):
    """etcd, the API server and the controller manager. It yields the administrator's kubeconfig."""
    etcd, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    key, certificate, token = folder / "server.key", folder / "server.crt", secrets.token_hex()
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [tool("openssl"), *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(certificate)}
    kubeconfig = write_kubeconfig(folder / "admin.json", cluster, token)

    def start(name, flags):
        program = tool(name)
        if oldest and name != "etcd":
            program, flags = tool(name, "oldest"), flags | {"feature-gates": _GATES_OF_THE_OLDEST}
        command = [program, *(f"--{flag}={value}" for flag, value in flags.items())]
        stack.enter_context(running(command, folder / f"{name}.log"))

    def serves(path):
        command = [tool("kubectl"), "--kubeconfig", kubeconfig, "get", "--raw", path]
        return subprocess.run(command, capture_output=True).returncode == 0

    with ExitStack() as stack:
        start(
            "etcd",
            {
                "data-dir": folder / "etcd",
                "listen-client-urls": etcd,
                "advertise-client-urls": etcd,
                "listen-peer-urls": peer,
            },
        )
        start(
            "kube-apiserver",
            {
                "etcd-servers": etcd,
                "bind-address": "127.0.0.1",
                "advertise-address": "127.0.0.1",
                "endpoint-reconciler-type": "none",
                "secure-port": port,
                "tls-cert-file": certificate,
                "tls-private-key-file": key,
                "token-auth-file": folder / "tokens.csv",
                "authorization-mode": "RBAC",
                "service-account-issuer": "https://kubernetes.default.svc",
                "service-account-key-file": key,
                "service-account-signing-key-file": key,
                "service-cluster-ip-range": "10.96.0.0/24",
                # This etcd cannot serve what the two gates ask of it.
                "feature-gates": "SizeBasedListCostEstimate=false",
            },
        )
        eventually(lambda: serves("/readyz"))
        # The garbage collector knows the kinds that exist when it starts, and looks for more only now and then.
        kubectl = [tool("kubectl"), "--kubeconfig", kubeconfig]
        for arguments in (["create", "-f", crds], ["wait", "--for=condition=Established", "-f", crds]):
            subprocess.run([*kubectl, *arguments], check=True, stdout=subprocess.DEVNULL)
        start(
            "kube-controller-manager",
            {
                "kubeconfig": kubeconfig,
                "controllers": "job,garbagecollector,namespace,serviceaccount,ttl-after-finished,"
                "clusterrole-aggregation",
                "leader-elect": "false",
                "secure-port": 0,
                "kube-api-qps": 200,
                "kube-api-burst": 400,
                "feature-gates": "WatchListClient=false",
            },
        )
        yield kubeconfig


def kill_with_its_workers(process):
    """As when its node is lost: a worker that outlived it would first save its state."""
    with suppress(psutil.NoSuchProcess):
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
