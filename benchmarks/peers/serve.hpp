// A loader's end of the conversation that serve.py describes.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace peers {

/// Is shown the bytes of a batch's samples and of its labels.
using Look = std::function<void(std::span<const std::byte> x, std::span<const std::byte> y)>;
/// Takes the next batch, and shows it if there is someone to look.
using Next = std::function<void(const Look& look)>;
using Settings = std::map<std::string, std::function<Next()>>;

struct Work {
    explicit Work(char** arguments) : name(arguments[1]), folder(arguments[2]), batch(name == "tabular" ? 1024 : 256) {}

    template <class T> std::vector<T> read(const char* file) const {
        std::vector<T> values(std::filesystem::file_size(folder / file) / sizeof(T));
        std::ifstream(folder / file).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
        return values;
    }

    double samples_a_second(const Next& next, double seconds) const {
        const auto start = std::chrono::steady_clock::now();
        for (double count = batch;; count += batch) {
            next(nullptr);
            const double elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
            if (elapsed >= seconds) return count / elapsed;
        }
    }

    void save(const Next& next) const {
        std::ofstream xs(folder / "batch_x");
        std::ofstream ys(folder / "batch_y");
        for (int i = 0; i < 2; ++i)
            next([&](std::span<const std::byte> x, std::span<const std::byte> y) {
                xs.write(reinterpret_cast<const char*>(x.data()), std::ssize(x));
                ys.write(reinterpret_cast<const char*>(y.data()), std::ssize(y));
            });
    }

    void serve(const char* version, const Settings& settings) const {
        std::cout << '@' << version;
        for (const auto& setting : settings) std::cout << '\t' << setting.first;
        std::cout << std::endl;
        Next next;
        std::string command;
        std::string argument;
        while (std::getline(std::cin >> command >> std::ws, argument)) {
            if (command == "open") {
                next = nullptr;
                next = settings.at(argument)();
            }
            if (command != "time") {
                save(next);
                std::cout << "@saved" << std::endl;
            } else {
                samples_a_second(next, std::stod(argument) / 5);
                std::cout << '@' << samples_a_second(next, std::stod(argument)) << std::endl;
            }
        }
    }

    std::string name;
    std::filesystem::path folder;
    int batch;
};

} // namespace peers
