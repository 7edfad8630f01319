"""Waits release the GIL and end on Ctrl-C, and the interpreter exits cleanly. Each program runs in a process of its own."""
import signal

import pytest

from support import finish, start

# A dataset whose sample 3 takes for ever on the threads that `is_stuck` chooses, until `released` is set.
STUCK = """
released = threading.Event()
entered = threading.Event()
on_worker = lambda: threading.current_thread() is not threading.main_thread()
def stuck_at_3(is_stuck):
    def make(index):
        if index == 3 and is_stuck():
            entered.set()
            released.wait()
        return index
    return tl.generate(8, [("x", "i64")], make)
def interrupt_when(event):
    def interrupt():
        event.wait()
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGINT)
    threading.Thread(target=interrupt).start()
"""


@pytest.mark.parametrize("workers", [0, 2])
def test_ctrl_c_interrupts_a_wait_and_loses_no_batch(workers):
    assert finish(start(STUCK + f"""
loop = iter(tl.DataLoader(stuck_at_3(lambda: True), workers={workers}))
if {workers}:
    entered.wait()
interrupt_when(entered)
seen = []
try:
    for batch in loop:
        seen += batch["x"].tolist()
except KeyboardInterrupt:
    print(seen)
released.set()
print([batch["x"].item() for batch in loop])
""")) == "[0, 1, 2]\n[3, 4, 5, 6, 7]"


def test_ctrl_c_is_not_kept_for_later_while_the_caller_makes_a_later_batch():
    assert finish(start(STUCK + """
main_is_reading = threading.Event()
def make(index):
    (entered if on_worker() else main_is_reading).set()
    released.wait()
    return index
loader = tl.DataLoader(tl.generate(4, [("x", "i64")], make), workers=1)
entered.wait()
interrupt_when(main_is_reading)
try:
    loader.next()
except KeyboardInterrupt:
    released.set()
    print([batch["x"].item() for batch in loader])
""")) == "[0, 1, 2, 3]"


@pytest.mark.parametrize("call", [
    "tl.pack(stuck_at_3(lambda: True))",
    "entered.set() or tl.channel_statistics(tl.windows(tl.array(np.zeros(1 << 22, 'u1'), 'x'), 1 << 21), 'x')",
    "tl.filter_rows(tl.array(range(3), 'x'), lambda row: entered.set() or released.wait())"], ids=["stuck", "long", "filter"])
def test_ctrl_c_interrupts_a_pass(call):
    assert finish(start(STUCK + f"""
interrupt_when(entered)
try:
    {call}
except KeyboardInterrupt:
    print("interrupted")
""")) == "interrupted"


def test_an_interrupted_save_leaves_the_old_file(tmp_path):
    assert finish(start(STUCK + f"""
os.chdir({str(tmp_path)!r})
open("x.npy", "w").write("old")
threads = len(os.listdir("/proc/self/task"))
interrupt_when(entered)
try:
    tl.save_npy(stuck_at_3(lambda: True), "x", "x.npy")
except KeyboardInterrupt:
    released.set()
while len(os.listdir("/proc/self/task")) > threads:
    time.sleep(0.01)
print(os.listdir(), open("x.npy").read())
""")) == "['x.npy'] old"


def test_ctrl_c_ends_a_program_whose_worker_is_stuck():
    process = start(STUCK + """
sys.excepthook = lambda *details: None
loader = tl.DataLoader(stuck_at_3(on_worker), workers=1)
interrupt_when(entered)
entered.wait()
list(loader)
""")
    finish(process, status=-signal.SIGINT)


def test_dropping_a_loader_releases_the_gil_and_stops_between_two_samples():
    assert finish(start(STUCK + """
calls = []
def make(index):
    calls.append(index)
    entered.set()
    released.wait()
    return index
loader = tl.DataLoader(tl.generate(1000, [("x", "i64")], make), batch_size=1000, workers=1)
entered.wait()
threading.Timer(0.5, released.set).start()
del loader
print(calls)
""")) == "[0]"


@pytest.mark.parametrize("work", ["time.sleep(1000)", "time.sleep(0.001)", "sum(range(10000))", "any(iter(lambda: time.sleep(0.001), 1))",
                                  "1 / 0"], ids=["stuck", "sleeping", "busy", "endless", "failing"])
def test_the_interpreter_exits_with_workers_in_a_python_function(work):
    program = f"""
entered = threading.Event()
def make(index):
    entered.set()
    {work}
    return index
data = tl.generate(10 ** 9, [("x", "i64")], make)
loaders = [tl.DataLoader(data, batch_size=100, workers=2) for _ in range(3)]
def consume(take):
    while True:
        try:
            take()
        except (tl.Error, ZeroDivisionError):
            time.sleep(0.001)
for take in loaders[0].next, tl.DataLoader(data, workers=0).next, lambda: tl.column(tl.subset(data, range(10 ** 5)), "x"):
    threading.Thread(target=consume, args=[take], daemon=True).start()
entered.wait()
sys.exit(3)
"""
    for process in [start(program) for _ in range(4)]:
        finish(process, status=3)


def test_the_interpreter_exits_with_batches_and_loaders_of_any_reader_alive(tmp_path):
    program = f"""
import pyarrow, pyarrow.parquet
path = f"{tmp_path}/{{os.getpid()}}.parquet"
table = pyarrow.table({{"x": np.arange(10 ** 6)}})
pyarrow.parquet.write_table(table, path, row_group_size=10 ** 4)
sources = tl.open_parquet(path), tl.from_arrow(table), tl.array(np.arange(10 ** 6), "x")
loaders = [tl.DataLoader(data, batch_size=10 ** 5, workers=3) for data in sources]
loaders.append(loaders)
batches = [loader.next() for loader in loaders[:3]]
"""
    for process in [start(program) for _ in range(4)]:
        finish(process)


def test_a_function_may_drop_its_own_loader():
    assert finish(start(STUCK + """
def make(index):
    released.wait()
    held.clear()
    entered.set()
    return index
held = [tl.DataLoader(tl.generate(8, [("x", "i64")], make), workers=1)]
released.set()
print(entered.wait())
""")) == "True"


def test_a_forked_child_is_told_to_make_its_own_loader_and_can():
    assert finish(start("""
import warnings
warnings.simplefilter("ignore", DeprecationWarning)
data = tl.from_sequence(range(1000), "x")
loader = tl.DataLoader(data, batch_size=10, workers=2)
batch = loader.next()
if os.fork() == 0:
    try:
        loader.next()
    except tl.Error as error:
        own = tl.DataLoader(data, workers=1)
        own.restore(loader.state())
        del batch, loader
        print("before a fork" in str(error), own.next()["x"])
    sys.exit()
print(os.wait()[1])
""")) == "True [10]\n0"


def test_a_thousand_loaders_that_are_left_early_leave_nothing_behind():
    threads, kilobytes, objects = map(int, finish(start("""
import gc, resource
class Model:
    # Its method feeds its own loader, so only the collector can free it.
    def __init__(self):
        self.pixels = np.ones((64, 4096), "u1")
        mapped = tl.map_rows(tl.array(self.pixels, "x"), [("x", "f32", 4096)], self.prepare)
        self.loaders = [tl.DataLoader(data, batch_size=8, workers=2) for data in (mapped, tl.array(self.pixels, "x"))]
    def prepare(self, row):
        return row
def use(count):
    for made in range(count):
        for loader in Model().loaders:
            for batch in loader:
                break
        if made % 10 == 0:
            gc.collect()
def measure():
    time.sleep(0.2)  # A worker that is in the method keeps its Model until the ring is full.
    gc.collect()
    resident = int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize()
    return np.array([len(os.listdir("/proc/self/task")), resident >> 10, len(gc.get_objects())])
threads = measure()[0]
use(100)
before = measure()
use(500)
after = measure()
print(after[0] - threads, *(after - before)[1:])
""")).split())
    assert threads == 0
    assert kilobytes < 16_000  # The arrays alone come to 128,000.
    assert objects < 200
