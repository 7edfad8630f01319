// One line of progress: redrawn in place on a terminal, and printed once, when finished, anywhere else.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <string>
#include <utility>

class ProgressBar {
public:
    explicit ProgressBar(std::string title) : title_(std::move(title)) {}

    /// The time since the bar was made.
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

    /// Whether it is time to draw again.
    bool due() const { return is_terminal_ && seconds() > last_draw_ + seconds_between_draws; }

    void draw(double fraction, const std::string& status) {
        std::string bar(static_cast<std::size_t>(fraction * width), '#');
        bar.resize(width, '.');
        // The carriage return goes back to the start of the line, and the escape code clears the rest of it.
        std::printf("\r%s [%s] %s\033[K", title_.c_str(), bar.c_str(), status.c_str());
        std::fflush(stdout);
        last_draw_ = seconds();
    }

    void finish(const std::string& status) {
        if (is_terminal_)
            draw(1, status);
        else
            std::printf("%s: %s", title_.c_str(), status.c_str());
        std::printf("\n");
        std::fflush(stdout);
    }

private:
    using Clock = std::chrono::steady_clock;
    static constexpr int width = 16;
    static constexpr double seconds_between_draws = 0.05;

    std::string title_;
    Clock::time_point start_ = Clock::now();
    double last_draw_ = -1;
    bool is_terminal_ = isatty(STDOUT_FILENO) != 0;
};
