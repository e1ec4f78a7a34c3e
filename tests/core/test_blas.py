from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from suredenoise.core.blas import single_threaded_blas


def threads():
    return min(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")


def test_one_thread_can_set_the_limit_and_another_lift_it():
    before = threads()
    with single_threaded_blas:
        assert threads() == 1
    with ThreadPoolExecutor(1) as pool:
        pool.submit(single_threaded_blas.__enter__).result()
        during = threads()
        single_threaded_blas.__exit__()
    assert (during, threads()) == (1, before)
