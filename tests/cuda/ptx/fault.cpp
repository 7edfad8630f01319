#include "fault.hpp"

#include <cstdio>
#include <cstdlib>

namespace ptx {
namespace {

FaultLog* current_log = nullptr;

} // namespace

FaultLog::FaultLog() { current_log = this; }
FaultLog::~FaultLog() { current_log = nullptr; }

void report(const Fault& fault) {
    if (current_log != nullptr) {
        current_log->messages.emplace_back(fault.what());
        return;
    }
    std::fprintf(stderr, "PTX interpreter: %s\n", fault.what());
    std::abort();
}

} // namespace ptx
