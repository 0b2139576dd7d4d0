import nbclient
import nbformat
import pytest

from tests.cli_helpers import ROOT


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.name)
def test_notebook_has_outputs_and_executes(monkeypatch, path):
    monkeypatch.setenv("QUICK", "1")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin while other tests need the cores.
    notebook = nbformat.read(path, as_version=4)
    assert all(cell.outputs for cell in notebook.cells if cell.cell_type == "code")
    resources = {"metadata": {"path": path.parent}}
    nbclient.NotebookClient(notebook, startup_timeout=180, resources=resources).execute()
