"""What `make install` leaves works by itself."""

import os

from cluster import BUILD, ROOT

PROGRAM = r"""
#include <muster.h>
#include <stdio.h>

static void show(void *context, const struct muster_object *job)
{
    printf("%s %s\n", job->name, muster_get(job, context)->text);
}

int main(void)
{
    struct muster *muster = muster_open(NULL);
    struct muster_program program = {.command = (const char *[]){"true", NULL}};
    struct muster_setting held = {"Hold_Types", "u"};
    int failed = muster_submit(muster, &program, &held, 1) ||
                 muster_list(muster, MUSTER_JOB, NULL, NULL, show, "job_state");

    muster_close(muster);
    return failed;
}
"""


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


def test_a_program_links_against_the_installed_library(solo):
    prefix = install(solo)
    sanitizers = ["-fsanitize=address,undefined"] if BUILD.name == "sanitize" else []
    solo.run("cc", "-Wall", "-Werror", *sanitizers, "-o", "program", "-x", "c", "-",
             f"-I{prefix}/include", f"-L{prefix}/lib", "-lmuster", stdin=PROGRAM)
    assert solo.run("./program", LD_LIBRARY_PATH=f"{prefix}/lib") == "1.muster H\n"
