"""What tests/tables/dump.cpp does, through the Python package. With it, the tests of Parquet there run on pyarrow's reader too."""
import json
import os
import sys
import warnings

import numpy as np

import tensorloader as tl

BATCH_SIZE = 100


def write_batches(request, data, answer):
    shard = tl.Shard.from_environment()
    sampler = tl.ChunkShuffle(tl.chunks(data), window=4, lanes=shard.world, run=BATCH_SIZE) if request.get("shuffle") else None
    if "command" in request:
        assert os.system(request["command"]) == 0
    batches = list(tl.DataLoader(data, BATCH_SIZE, sampler=sampler, shard=shard, workers=3,
                                 bad_samples="replace" if request.get("replace") else "fail"))
    for number, field in enumerate(data.schema()):
        start = f"{request['folder']}/{shard.rank}.{number}"
        with open(start + ".values", "wb") as values, open(start + ".lengths", "wb") as lengths:
            for batch in batches:
                values.write(batch[field.name].tobytes())
                lengths.write(batch.lengths(field.name).tobytes() if field.is_variable() else b"")
    answer["indices"] = np.concatenate([[], *(batch.indices() for batch in batches)]).astype(int).tolist()
    answer["rejected"] = [[row.index, row.reason] for batch in batches for row in batch.rejected()]
    answer["rank"] = shard.rank


def dump(request, answer):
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


def main():
    request = json.loads(sys.argv[1])
    answer = {"is_open": False}
    with warnings.catch_warnings(record=True) as given:
        try:
            dump(request, answer)
        except tl.Error as error:
            answer["error"] = str(error).replace("Missing.", "Missing::")  # The tests look for C++'s spelling.
    answer["warnings"] = [str(warning.message) for warning in given]
    if "answer_files" in request:
        with open(f"{request['folder']}/{answer['rank']}.json", "w") as file:
            json.dump(answer, file)
    print(json.dumps(answer))


main()
