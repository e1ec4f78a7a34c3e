import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from suredenoise.core.interrupts import interrupts_held


@pytest.mark.parametrize(("asks", "expected"), [(False, ["held", "end"]), (True, ["held"])])
def test_an_interrupt_waits_for_the_end_or_to_be_asked_for(asks, expected):
    steps, before = [], signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt), interrupts_held() as deliver:
        signal.raise_signal(signal.SIGINT)
        steps.append("held")
        if asks:
            deliver()
        steps.append("end")
    assert steps == expected
    assert signal.getsignal(signal.SIGINT) is before


def test_another_thread_leaves_the_handlers_alone():
    def handler_inside():
        with interrupts_held():
            return signal.getsignal(signal.SIGINT)

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(handler_inside).result() is signal.getsignal(signal.SIGINT)
