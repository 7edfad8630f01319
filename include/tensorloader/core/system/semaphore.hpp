// The one way in which a signal handler may wake a thread.
#pragma once

#include <semaphore.h>

#include <cerrno>

namespace tensorloader::detail {

class Semaphore {
public:
    Semaphore() { sem_init(&semaphore_, 0, 0); }
    Semaphore(const Semaphore&) = delete;
    Semaphore& operator=(const Semaphore&) = delete;
    ~Semaphore() { sem_destroy(&semaphore_); }

    /// Lets one `wait` return. It takes no lock, and is safe in a signal handler.
    void post() noexcept {
        const int interrupted_errno = errno;
        sem_post(&semaphore_);
        errno = interrupted_errno;
    }

    void wait() noexcept {
        while (sem_wait(&semaphore_) != 0 && errno == EINTR) {
        }
    }

private:
    sem_t semaphore_{};
};

} // namespace tensorloader::detail
