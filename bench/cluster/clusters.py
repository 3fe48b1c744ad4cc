"""Reach a Dask cluster, or start one on this machine. Dask is optional, so nothing imports it by name."""

import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any

_CONNECT_SECONDS = 8
# Given no host, Dask would look for this machine's public address and listen there.
_LOOPBACK = "127.0.0.1"
_INSTALL = 'Install the cluster extra: pip install ".[cluster]".'


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address or for "local". One that the caller made is left open."""
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        raise ValueError(f"--scheduler needs Dask. {_INSTALL}") from error
    if isinstance(scheduler, distributed.Client):
        if scheduler.asynchronous or scheduler.status != "running":
            raise ValueError("The Client is closed or asynchronous. Pass an open, blocking one, or its address.")
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler:
        raise ValueError(f"A scheduler is an address such as tcp://HOST:8786, 'local' or a Client, not {scheduler!r}.")
    with ExitStack() as stack:
        stack.enter_context(_without_dask_logs())
        address, security = scheduler, None
        if scheduler == "local":
            security = _temporary_credentials(distributed)
            # A worker imports from its scratch folder, and Dask's usual one may belong to another user.
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="lsqbench-", ignore_cleanup_errors=True))
            address = stack.enter_context(_local_cluster(distributed, security, scratch))
        try:
            client = _connect(distributed, address, security)
        except OSError as error:
            raise ConnectionError(
                f"No Dask scheduler answered at {address} within {_CONNECT_SECONDS} s. "
                "Check the address, and that `dask scheduler` is running there."
            ) from error
        except (ValueError, RuntimeError, TypeError) as error:
            raise ValueError(f"'{address}' cannot be used ({error}). Write tcp://HOST:8786, or local.") from error
        stack.callback(_close, client)
        yield client


def _connect(distributed: Any, address: str, security: Any) -> Any:
    """Dask's own timeout misses a port that accepts the connection and then says nothing."""
    outcome: Future[Any] = Future()

    def attempt() -> None:
        try:
            client = distributed.Client(address, security=security, timeout=_CONNECT_SECONDS, set_as_default=False)
            outcome.set_result(client)
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return outcome.result(_CONNECT_SECONDS)


def _temporary_credentials(distributed: Any) -> Any:
    """Every user of the machine can reach a loopback port, and Dask runs the code of whoever it lets in."""
    try:
        return distributed.Security.temporary()
    except ImportError as error:
        raise ValueError(f"--scheduler local needs the cryptography package. {_INSTALL}") from error


@contextmanager
def _local_cluster(distributed: Any, security: Any, scratch: str) -> Iterator[str]:
    """One worker with every core: a second would compete with it for the caches and the memory bus."""
    # Dask's HTTP servers ask for no credentials and cannot be turned off, so they get no pages.
    with import_module("dask.config").set({"distributed.scheduler.http.routes": [], "temporary-directory": scratch}):
        cluster = distributed.LocalCluster(
            n_workers=0,
            host=_LOOPBACK,
            protocol="tls://",
            security=security,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=False,
        )
    with cluster:
        # LocalCluster's own workers would run the user's script again, and change this process's environment.
        command = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host", _LOOPBACK, "--no-dashboard", "--dashboard-address", f"{_LOOPBACK}:0"]
        command += ["--protocol", "tls", "--nthreads", "1", "--memory-limit", "0", "--death-timeout", "60"]
        # Other users can read a command line, and a file would outlast `kill -9`.
        settings = {
            "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
            "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": security.tls_ca_file,
            "DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT": security.tls_worker_cert,
            "DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY": security.tls_worker_key,
            "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
            "DASK_LOGGING__DISTRIBUTED": "critical",
            "DASK_TEMPORARY_DIRECTORY": scratch,
        }
        with subprocess.Popen(command, env=os.environ | settings, start_new_session=True) as worker:
            try:
                yield cluster.scheduler_address
            finally:
                worker.terminate()


def _close(client: Any) -> None:
    # A scheduler that is lost cannot be told.
    with suppress(OSError):
        client.close(timeout=2)


@contextmanager
def _without_dask_logs() -> Iterator[None]:
    """Whatever goes wrong is reported once, in our own words."""
    # Dask gives the second a level of its own.
    levels = {logger: logger.level for logger in map(logging.getLogger, ("distributed", "distributed.client"))}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
