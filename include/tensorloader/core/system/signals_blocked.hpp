// Keeps the signals that ask a program to stop away from threads on which a handler must not wait.
#pragma once

#include <signal.h> // NOLINT(modernize-deprecated-headers)

#include <initializer_list>

namespace tensorloader::detail {

/// Blocks them on this thread for as long as it lives. A thread that is started meanwhile has them blocked for good.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t blocked;
        sigemptyset(&blocked);
        for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU})
            sigaddset(&blocked, number);
        pthread_sigmask(SIG_BLOCK, &blocked, &before_);
    }
    SignalsBlocked(const SignalsBlocked&) = delete;
    SignalsBlocked& operator=(const SignalsBlocked&) = delete;
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

} // namespace tensorloader::detail
