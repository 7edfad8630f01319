// What happens when a kernel does something wrong, or something that the interpreter does not know.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace ptx {

/// It is thrown inside the interpreter only. Each level that it passes adds what it knows of the place.
struct Fault : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Prints the fault and aborts the program, unless a `FaultLog` exists.
void report(const Fault& fault);

/// While it exists, a fault ends only its own launch and is noted here. It is for tests with one host thread.
class FaultLog {
public:
    FaultLog();
    FaultLog(const FaultLog&) = delete;
    FaultLog& operator=(const FaultLog&) = delete;
    ~FaultLog();

    std::vector<std::string> messages;
};

} // namespace ptx
