import multiprocessing
import signal
import threading


def stop_with_parent() -> None:
    """A worker whose `serve` was killed would otherwise keep the port for ever."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            signal.raise_signal(signal.SIGTERM)

        threading.Thread(target=watch, name="parent", daemon=True).start()
