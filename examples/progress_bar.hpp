// One line of progress: redrawn in place on a terminal, and printed once, when finished, anywhere else.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

class ProgressBar {
public:
    explicit ProgressBar(std::string title) : title_(std::move(title)) {}

    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

    /// Whether it is time to draw again.
    bool due() const { return terminal_ && seconds() > drawn_ + 0.05; }

    void draw(double fraction, const std::string& status) {
        std::string bar(static_cast<std::size_t>(fraction * width), '#');
        bar.resize(width, '.');
        std::printf("\r%s [%s] %s\033[K", title_.c_str(), bar.c_str(), status.c_str());
        std::fflush(stdout);
        drawn_ = seconds();
    }

    void finish(const std::string& status) {
        if (terminal_)
            draw(1, status);
        else
            std::printf("%s: %s", title_.c_str(), status.c_str());
        std::printf("\n");
        std::fflush(stdout);
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr int width = 16;

    std::string title_;
    Clock::time_point start_ = Clock::now();
    double drawn_ = -1;
    bool terminal_ = isatty(STDOUT_FILENO) != 0;
};
