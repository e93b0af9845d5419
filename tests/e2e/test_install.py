"""What `make install` leaves works by itself."""

import os

from cluster import BUILD, ROOT


def install(cluster):
    cluster.run("make", "-s", "-C", ROOT, "install", f"BUILD={os.path.relpath(BUILD, ROOT)}",
                f"DESTDIR={cluster.top}/stage", "PREFIX=/opt/m")
    cluster.bin = cluster.top / "stage/opt/m/bin"
    return cluster.bin.parent


def test_the_installed_programs_need_neither_the_checkout_nor_root(cluster):
    install(cluster)
    uid = 61003 if os.geteuid() == 0 else None
    cluster.directory = cluster.work / ".local/state/muster"
    del cluster.environment["MUSTER_SOCKET"]
    output = cluster.run("sh", "-ec", """
        muster up >/dev/null; eval "$(muster env)"
        echo 'id -u' | qsub
        while qstat 1 >/dev/null 2>&1; do sleep 0.05; done
        tail -n 1 STDIN.o1; muster down""", uid=uid)
    assert output == f"1.muster\n{uid or os.geteuid()}\n"


def test_the_example_builds_by_pkg_config_and_runs(solo):
    prefix = install(solo)
    sanitizers = ["-fsanitize=address,undefined"] if BUILD.name == "sanitize" else []
    flags = solo.run("pkg-config", "--cflags", "--libs", "muster",
                     PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig",
                     PKG_CONFIG_SYSROOT_DIR=f"{solo.top}/stage").split()
    solo.run("cc", "-Wall", "-Werror", *sanitizers, "-o", "sweep",
             ROOT / "examples/sweep.c", *flags)
    assert solo.run("./sweep", "true", "exit 3",
                    LD_LIBRARY_PATH=f"{prefix}/lib") == "1.muster\n2.muster\n"
    assert solo.await_state("2.muster", "F")["Exit_status"] == 3


def test_every_command_has_a_manual_page_with_an_example_and_is_completed(solo):
    prefix = install(solo)
    pages = {page.stem: page for page in prefix.glob("share/man/*/*")}
    assert pages.keys() > {command.name for command in (prefix / "bin").iterdir()}
    assert [name for name, page in pages.items() if "EXAMPLES" not in page.read_text()] == []
    assert solo.attempt("groff", "-man", "-ww", "-z", *pages.values()).stderr == ""

    def complete(*words):
        return solo.run("bash", "-c", f"""
            . {prefix}/share/bash-completion/completions/$1; complete -p $1 > /dev/null
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _muster "$1" "${{@: -1}}" "${{@: -2:1}}"
            echo ${{COMPREPLY[*]}}""", "-", *words).split()

    job = solo.submit("true", "-h")
    assert complete("muster", "ta") == ["takeover"]
    assert complete("muster", "up", "--w") == ["--witness"]
    assert complete("qsub", "-q", "") == complete("sbatch", "-p", "") == ["workq"]
    assert complete("qdel", "") == [job]
    assert complete("pbsnodes", "-o", "") == complete("muster", "maintain", "") == ["n1", "n2"]
    assert complete("muster", "import", "") == complete("muster", "move", "") == ["slurm", "pbs"]
    assert complete("sreport", "user", "") == ["TopUsage"]
    assert complete("seff", "") == ["1"]
