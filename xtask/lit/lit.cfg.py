"""Lets the real lit run a folder of tests with an installed LLVM, as atomcheck's oracle and peer.

    lit xtask/lit[/FOLDER] -Dtests=DIR -Dllvm=BIN [-Dours=BIN]

`ours` is searched before `llvm`. It holds stand-ins for FileCheck or for the update scripts.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from typing import Any

import lit.formats

# The flags with which each script's own tests call it.
SCRIPT_FLAGS = {
    "update_analyze_test_checks": "--opt-binary {bin}/opt",
    "update_cc_test_checks": "--clang {bin}/clang --opt {bin}/opt",
    "update_givaluetracking_test_checks": "--llc-binary {bin}/llc",
    "update_llc_test_checks": "--llc-binary {bin}/llc",
    "update_mc_test_checks": "--llvm-mc-binary {bin}/llvm-mc",
    "update_mir_test_checks": "--llc-binary {bin}/llc",
    "update_test_checks": "--opt-binary {bin}/opt",
}


def describe_llvm(config: Any, llvm: str) -> None:
    """Sets the features, and what the lit.local.cfg files of a checkout read."""

    def ask(*command: str) -> str:
        return subprocess.check_output([os.path.join(llvm, command[0]), *command[1:]], text=True)

    version = ask("llc", "--version")
    config.targets_to_build = ask("llvm-config", "--targets-built")
    config.targets = frozenset(config.targets_to_build.split())
    config.target_triple = version.partition("Default target:")[2].split()[0]
    config.llvm_src_root = os.path.dirname(config.test_source_root)
    config.llvm_tools_dir = llvm
    config.python_executable = sys.executable
    config.spirv_tools_tests = config.have_vc_rev = config.force_vc_rev = False

    features = config.available_features
    features.update(f"{target.lower()}-registered-target" for target in config.targets)
    features.update(["default_triple", f"system-{sys.platform}", f"target={config.target_triple}"])
    if "with assertions" in version:
        features.add("asserts")


def describe_clang(config: Any, params: dict[str, str]) -> None:
    """Sets what the tests of the cc script read. Some of them run lit on their result."""
    llvm = params["llvm"]
    config.llvm_src_root = os.path.join(config.test_source_root, "../../llvm")
    config.standalone_build = False
    config.clang_tools_dir = llvm
    config.llvm_external_lit = os.path.abspath(sys.argv[0])
    config.clang_lit_site_cfg = __file__
    inner = f"-Dclang_lit_site_cfg={__file__} -Dtests={params['tests']} -Dllvm={llvm}"
    command = f"{sys.executable} {config.llvm_external_lit} {inner} -j1 -vv"
    config.substitutions += [("%lit", command), ("%clang_cc1", f"{llvm}/clang -cc1")]


def configure(config: Any, params: dict[str, str]) -> None:
    llvm, ours = params["llvm"], params.get("ours")
    config.name = "LLVM"
    config.test_format = lit.formats.ShTest(execute_external=False)
    config.suffixes = {".ll", ".mir", ".s", ".test", ".txt"}
    config.excludes = {"Inputs", "CMakeLists.txt", "LICENSE.txt", "README.txt"}
    config.test_source_root = os.path.abspath(params["tests"])
    config.test_exec_root = tempfile.mkdtemp(prefix="atomcheck-lit-")
    atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)
    search = [ours, llvm, os.environ["PATH"]]
    config.environment["PATH"] = os.pathsep.join(folder for folder in search if folder)
    describe_llvm(config, llvm)

    config.substitutions.append(("%ProtectFileCheckOutput", "env -u FILECHECK_OPTS"))
    config.substitutions.append(("%python", sys.executable))
    for script, flags in SCRIPT_FLAGS.items():
        command = f"{script}.py {flags.format(bin=llvm)} --version=1"
        config.substitutions.append((f"%{script}", command))
    if config.test_source_root.endswith("clang/test"):
        describe_clang(config, params)

    # The scripts' tests work on copies in `%t`, which are to count as part of the checkout.
    modules = os.path.join(config.test_source_root, "../../cmake/Modules")
    if os.path.isdir(modules):
        os.mkdir(os.path.join(config.test_exec_root, "cmake"))
        os.symlink(modules, os.path.join(config.test_exec_root, "cmake/Modules"))


# lit defines these two before it runs a configuration.
configure(globals()["config"], globals()["lit_config"].params)
