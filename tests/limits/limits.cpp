// Replaces operator new and pthread_create, so a program that links this is built without sanitizers.
#include "limits/limits.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <new>

namespace {

constexpr Index no_limit = Index{1} << 60;
constexpr std::size_t smallest_failing_bytes = 1024;

/// The large allocation at which this is zero fails, and so does each start of a thread once the other is zero or less.
std::atomic<Index> allocations_left = no_limit;
std::atomic<Index> threads_left = no_limit;

void* allocate(std::size_t size, std::size_t alignment) noexcept {
    const bool fails = size >= smallest_failing_bytes && allocations_left.fetch_sub(1) == 0;
    return fails ? nullptr : memalign(alignment, size);
}

void* allocate_or_throw(std::size_t size, std::size_t alignment) {
    void* memory = allocate(size, alignment);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
}

struct Outcome {
    Index result = 0;
    bool threw = false;
    std::string foreign_exception{}; ///< The message of one that is not a tl::Error.
};

Outcome outcome_of(const std::function<Index()>& function) {
    try {
        return {.result = function()};
    } catch (const tl::Error&) {
        return {.threw = true};
    } catch (const std::exception& error) {
        return {.threw = true, .foreign_exception = error.what()};
    }
}

Outcome with_free_descriptors(int count, const std::function<Index()>& function) {
    const int lowest_free = open("/dev/null", O_RDONLY);
    close(lowest_free);
    rlimit before{};
    getrlimit(RLIMIT_NOFILE, &before);
    const rlimit capped{static_cast<rlim_t>(lowest_free + count), before.rlim_max};
    REQUIRE(setrlimit(RLIMIT_NOFILE, &capped) == 0);
    Outcome outcome = outcome_of(function);
    setrlimit(RLIMIT_NOFILE, &before);
    return outcome;
}

} // namespace

int errors_under_limits(const std::function<Index()>& function) {
    const Index expected = function();
    int errors = 0;
    const auto check = [&](const Outcome& outcome, const std::string& limit, Index allowed) {
        INFO("with " << allowed << " " << limit);
        CHECK(outcome.foreign_exception == "");
        if (outcome.threw)
            ++errors;
        else
            CHECK(outcome.result == expected);
    };
    // It allows one more each time, until the function no longer reaches the limit.
    const auto raise_limit = [&](std::atomic<Index>& left, const std::string& limit) {
        bool was_reached = true;
        for (Index allowed = 0; was_reached; ++allowed) {
            left = allowed;
            const Outcome outcome = outcome_of(function);
            was_reached = left.exchange(no_limit) < 0;
            check(outcome, limit, allowed);
        }
    };
    raise_limit(allocations_left, "large allocations");
    raise_limit(threads_left, "threads");
    for (int count = 0; count <= 4; ++count) check(with_free_descriptors(count, function), "descriptors", count);
    return errors;
}

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                              void* argument) noexcept {
    if (threads_left.fetch_sub(1) <= 0) return EAGAIN;
    static const auto real = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
    return real(thread, attributes, start, argument);
}

// The standard's other forms of new and delete call these.
void* operator new(std::size_t size) { return allocate_or_throw(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
    return allocate_or_throw(size, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
