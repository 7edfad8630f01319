// A dataset over an SQLite table, with one connection for each thread that reads it.
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>
#include <sqlite3.h>

#include <cstddef>
#include <exception>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>

namespace tl = tensorloader;

/// A connection with one prepared statement. Only one thread may use it at a time.
class Query {
public:
    Query(const std::string& path, const char* sql) {
        sqlite3* connection = nullptr;
        const int opened = sqlite3_open(path.c_str(), &connection);
        connection_.reset(connection);
        sqlite3_stmt* statement = nullptr;
        if (opened != SQLITE_OK || sqlite3_prepare_v2(connection, sql, -1, &statement, nullptr) != SQLITE_OK) fail();
        statement_.reset(statement);
    }

    /// Runs the statement with this value for its `?`, if it has one. Returns its first row, or null if there is none.
    sqlite3_stmt* run(tl::Index value = 0) {
        sqlite3_reset(statement_.get());
        if (sqlite3_bind_parameter_count(statement_.get()) > 0) sqlite3_bind_int64(statement_.get(), 1, value);
        const int status = sqlite3_step(statement_.get());
        if (status != SQLITE_ROW && status != SQLITE_DONE) fail();
        return status == SQLITE_ROW ? statement_.get() : nullptr;
    }

private:
    [[noreturn]] void fail() const { throw std::runtime_error(sqlite3_errmsg(connection_.get())); }

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
};

/// Sample i is the table's row i + 1.
class Readings {
public:
    explicit Readings(const std::string& path)
        : path_(path), size_(sqlite3_column_int64(Query(path, "SELECT max(rowid) FROM readings").run(), 0)) {}

    tl::Index size() const { return size_; }
    tl::Schema schema() const { return {{"celsius", tl::DType::f64, {}}}; }

    void read(std::span<const tl::Index> indices, tl::Rows rows) const {
        Query& query = query_of_this_thread();
        for (std::size_t k = 0; k < indices.size(); ++k) {
            // A failure of the database throws. A gap in the data is a rejection.
            sqlite3_stmt* found = query.run(indices[k] + 1);
            if (found == nullptr || sqlite3_column_type(found, 0) == SQLITE_NULL)
                rows[k].reject("it has no reading");
            else
                rows[k].get<double>("celsius")[0] = sqlite3_column_double(found, 0);
        }
    }

private:
    /// A `thread_local` would be shared by all datasets of this class. These belong to this one, and close with it.
    struct Queries {
        std::mutex mutex;
        std::map<std::thread::id, Query> by_thread;
    };

    Query& query_of_this_thread() const {
        const char* sql = "SELECT celsius FROM readings WHERE rowid = ?";
        const std::lock_guard lock(queries_->mutex);
        return queries_->by_thread.try_emplace(std::this_thread::get_id(), path_, sql).first->second;
    }

    std::string path_;
    tl::Index size_;
    std::shared_ptr<Queries> queries_ = std::make_shared<Queries>(); // The copies of a dataset share it.
};

int main(int argc, char** argv) try {
    std::string path;
    CLI::App app("Loads the column celsius of the table readings. If there is no such table, it adds a made-up one.");
    app.add_option("file", path, "An SQLite database")->required();
    CLI11_PARSE(app, argc, argv);
    Query(path, R"(CREATE TABLE IF NOT EXISTS readings AS
                   WITH RECURSIVE counter(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM counter WHERE i < 5000)
                   SELECT CASE WHEN i % 100 > 0 THEN i % 30 END AS celsius FROM counter)")
        .run();

    tl::DataLoader loader(
        Readings(path),
        {.batch_size = 64, .sampler = tl::Shuffle{}, .workers = 3, .bad_samples = tl::BadSamples::replace});
    for (auto& batch : loader)
        for (const tl::Rejection& bad : batch.rejected())
            std::cout << "sample " << bad.index << ": " << bad.reason << '\n';
    std::cout << loader.stats() << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
