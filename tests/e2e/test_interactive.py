"""Jobs that have a terminal."""

import termios

from terminal import terminal_of


def test_an_interactive_job_has_a_real_terminal_through_a_failover(trio):
    with terminal_of(trio, "qsub", "-I", "-S", "/bin/sh") as terminal:
        terminal.expect("qsub: job 1.muster ready")
        terminal.type("kept=4; echo $PBS_ENVIRONMENT $(tty)\n")
        terminal.expect("PBS_INTERACTIVE /dev/pts/")
        terminal.resize(31, 97)
        terminal.type("until [ \"$(stty size)\" = '31 97' ]; do sleep 0.05; done; echo $((6*7))x\n")
        terminal.expect("42x")
        terminal.type("sh -c 'echo $((5*5))x; exec sleep 300'\n")
        terminal.expect("25x")
        trio.kill(trio.leader())
        terminal.type("\x03")
        terminal.expect("^C")
        terminal.type("exit $((kept + 2))\n")
        terminal.expect("qsub: job 1.muster completed")
        assert terminal.process.wait() == 6
        assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO


def test_ctrl_c_while_waiting_deletes_the_interactive_job(solo):
    with terminal_of(solo, "qsub", "-I", "-h") as terminal:
        terminal.expect("waiting for job 1.muster to start")
        terminal.type("\x03")
        terminal.expect("job 1.muster is deleted")
    assert solo.job("1.muster")["job_state"] == "F"
