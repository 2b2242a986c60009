"""Running one notebook through papermill, in a kernel that never outlives the run."""

import logging
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, Self

import nbformat
import papermill
import zmq
from ipykernel.kernelspec import make_ipkernel_cmd
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "MKL_NUM_THREADS")
# Imports and figures make many small objects, and collecting garbage takes a tenth of a run.
_COLLECT_RARELY = "--IPKernelApp.exec_lines=__import__('gc').set_threshold(50_000)"
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


class NotebookError(Exception):
    """A notebook failed. `kind` and `cause` are the name and message of the error inside it."""

    def __init__(self, notebook: Path, where: str, kind: str, cause: str) -> None:
        super().__init__(f"{notebook.stem} failed {where}\n{kind}: {cause}")
        self.kind, self.cause = kind, cause


class Executor:
    """Runs notebooks, from any thread. Leaving its `with` block stops those still running."""

    def __init__(self, threads_each: int | None = None) -> None:
        limits = dict.fromkeys(_THREAD_LIMITS, str(threads_each)) if threads_each else {}
        # With a safe path, a script in the current folder cannot shadow a library.
        self._environment = {**limits, **os.environ, "PYTHONSAFEPATH": "1"}
        self._environment.pop("MPLBACKEND", None)  # the kernel chooses the inline one
        self._kernels: list[KernelManager] = []
        self._lock = Lock()
        self._closed = False
        # Failures reach the caller as a NotebookError, so the libraries need not log them too.
        logging.getLogger("papermill").setLevel(logging.CRITICAL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for kernel in self._kernels:
                if process := getattr(kernel.provisioner, "process", None):
                    process.kill()

    def run(
        self,
        notebook: Path,
        parameters: Mapping[str, Any],
        on_cell: Callable[..., object] | None = None,
    ) -> NotebookNode:
        """Return the executed notebook, without the times that papermill records.

        `on_cell` is called, with keyword arguments, after each code cell.
        """
        with TemporaryDirectory(prefix="qmlib-") as scratch:
            kernel = self._start_kernel(Path(scratch))
            try:
                executed = papermill.execute_notebook(
                    nbformat.read(notebook, 4),  # papermill would treat a path as a template
                    None,
                    dict(parameters),
                    kernel_name="python3",
                    km=kernel,
                    progress_bar=False,
                    request_save_on_cell_execute=False,
                    coalesce_streams=True,
                    on_cell_executed=on_cell,
                )
            except papermill.PapermillExecutionError as error:
                where = f"in cell {_cell_number(notebook, error.source)}:\n{error.source}\n"
                cause = _COLOUR_CODE.sub("", error.evalue)
                raise NotebookError(notebook, where, error.ename, cause) from error
            except DeadKernelError as error:
                where = "when its kernel was killed, perhaps for lack of memory"
                raise NotebookError(notebook, where, "DeadKernelError", str(error)) from error
            finally:
                kernel.shutdown_kernel(now=True)
        return _without_run_details(executed)

    def _start_kernel(self, scratch: Path) -> KernelManager:
        # A socket file spares a port, but the system limits the length of its path.
        socket = os.fsencode(scratch / "kernel-ipc-1")
        fits = zmq.has("ipc") and os.name != "nt" and len(socket) < zmq.IPC_PATH_MAX_LEN
        kernel = KernelManager(
            # With no kernel folders to search, "python3" is the Python that is running now.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
            connection_file=str(scratch / "kernel.json"),
            transport="ipc" if fits else "tcp",
        )
        # Under a safe path, the usual launcher would drop the current folder from PYTHONPATH too.
        kernel.kernel_spec.argv = make_ipkernel_cmd("ipykernel")  # type: ignore[union-attr]
        with self._lock:
            if self._closed:
                raise RuntimeError("The run has been stopped.")
            kernel.start_kernel(
                # A kernel that is killed cannot remove its temporary files, which may hold rows.
                env=self._environment | {"TMPDIR": str(scratch)},
                extra_arguments=["--HistoryManager.enabled=False", _COLLECT_RARELY],
                stderr=DEVNULL,
            )
            self._kernels.append(kernel)
        return kernel


def as_bytes(notebook: NotebookNode) -> bytes:
    """The notebook as Jupyter saves it, with its code cells numbered from 1."""
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for number, cell in enumerate(code_cells, 1):
        for part in (cell, *cell.outputs):
            if "execution_count" in part:
                part.execution_count = number
    return f"{nbformat.writes(notebook)}\n".encode()


def _cell_number(notebook: Path, source: str) -> int:
    """Count as Jupyter does, leaving out the cell that papermill injects."""
    cells = nbformat.read(notebook, 4).cells
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    return sources.index(source) + 1 if source in sources else 1


def _without_run_details(notebook: NotebookNode) -> NotebookNode:
    notebook.metadata = {
        "kernelspec": notebook.metadata.kernelspec,
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    for cell in notebook.cells:
        tags = cell.metadata.get("tags")
        cell.metadata = {"tags": tags} if tags else {}
        if tags == ["injected-parameters"]:
            cell.id = "injected-parameters"
    return notebook
