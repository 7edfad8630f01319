"""The package reads Parquet through pyarrow, so the tests of the C++ reader in tests/tables run on it too."""
import json
import os
import pathlib
import resource
import sys
import warnings

import numpy as np
import pytest

import tensorloader as tl

sys.path.append(str(pathlib.Path(__file__).parents[1] / "tables"))
import test_parquet  # noqa: E402
import test_parquet_testing  # noqa: E402

BATCH_SIZE = 100


def write_batches(request, data, answer):
    sampler = tl.ChunkShuffle(tl.chunks(data), window=4, run=BATCH_SIZE) if request.get("shuffle") else None
    if "command" in request:
        assert os.system(request["command"]) == 0
    batches = list(tl.DataLoader(data, BATCH_SIZE, sampler=sampler, workers=3,
                                 bad_samples="replace" if request.get("replace") else "fail"))
    for number, field in enumerate(data.schema()):
        start = f"{request['folder']}/0.{number}"
        with open(start + ".values", "wb") as values, open(start + ".lengths", "wb") as lengths:
            for batch in batches:
                values.write(batch[field.name].tobytes())
                lengths.write(batch.lengths(field.name).tobytes() if field.is_variable() else b"")
    answer["indices"] = np.concatenate([[], *(batch.indices() for batch in batches)]).astype(int).tolist()
    answer["rejected"] = [[row.index, row.reason] for batch in batches for row in batch.rejected()]
    answer["rank"] = 0


def dump(request, answer):
    """Does what tests/tables/dump.cpp does."""
    cache = tl.ChunkCache(request.get("cache", 1 << 30))
    data = tl.open_parquet(request["files"], fields=[(name, columns, tl.DType(dtype)) for name, columns, dtype in request["fields"]],
                           missing=tl.Missing(request["missing"]), fill=request.get("fill", 0), categories=request.get("categories"),
                           cache=cache)
    answer["is_open"] = True
    if "select" in request:
        data = tl.select(data, request["select"])
    answer["fields"] = [{"name": field.name, "dtype": field.dtype.name, "shape": [-1 if n is tl.variable else n for n in field.shape]}
                        for field in data.schema()]
    answer.update(chunks=tl.chunks(data), categories=tl.categories(data))
    write_batches(request, data, answer)
    answer.update(decodes=cache.stats().decodes, most_bytes=cache.stats().most_bytes)


class OnThePackage:
    def ask(self, source, **options):
        answer = {"is_open": False}
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        with warnings.catch_warnings(record=True) as given:
            warnings.simplefilter("always", tl.DataWarning)
            try:
                dump(json.loads(self.request(source, options)), answer)
            except tl.Error as error:
                answer["error"] = str(error).replace("Missing.", "Missing::")  # The tests look for C++'s spelling.
        answer["warnings"] = [str(warning.message) for warning in given]
        return self.parse(json.dumps(answer))


class TestParquet(OnThePackage, test_parquet.Parquet):
    # It starts the C++ program under MPI, and the package has no part in it.
    test_each_of_four_ranks_decodes_at_most_30_percent_of_64_chunks = None


@pytest.mark.skipif(not test_parquet_testing.FILES.exists(), reason="it needs the public files of parquet-testing in DATA_DIR")
class TestPublicFiles(OnThePackage, test_parquet_testing.PublicFiles):
    pass
