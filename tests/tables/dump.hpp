// Lets the Python tests beside it open data and see what comes out.
#pragma once

struct ArrowArrayStream;

/// Takes a request in JSON, as reading.py writes it, and returns the answer, which lasts until the next call. `stream`
/// is for the format "arrow".
extern "C" const char* dump(const char* request, ArrowArrayStream* stream);
