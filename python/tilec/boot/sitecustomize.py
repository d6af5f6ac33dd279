"""Python imports this at start-up when its folder is on PYTHONPATH, and so do the Pythons that it starts."""

import importlib.machinery
import importlib.util
import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))


def run_module(name: str, folders: "list[str]") -> None:
    spec = importlib.machinery.PathFinder.find_spec(name, folders)
    if spec and spec.loader:
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])


sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != FOLDER]
# The folder around the package stays off the path, as its other contents could hide the user's modules.
run_module("tilec", [os.path.dirname(os.path.dirname(FOLDER))])
sys.modules["tilec"].host.install()
# This file hides the installation's own, if it has one.
run_module("sitecustomize", sys.path)
