// The module tensorloader._core. It is private: the package's Python files give the names, defaults and docstrings.
#include "arrays.hpp"
#include "common.hpp"
#include "gil.hpp"

#include "absent.hpp"

NB_MODULE(_core, module) {
    using namespace tensorloader::python;
    // A thread that is still in a user's function at the exit keeps its objects, which is no fault.
    nb::set_leak_warnings(false);
    import_numpy();
    bind_errors(module);
    bind_types(module);
    bind_datasets(module);
    bind_rows(module);
    bind_readers(module);
    bind_tables(module);
    bind_steps(module);
    bind_samplers(module);
    bind_loader(module);
    bind_cuda(module);
    module.def("begin_exit", begin_exit);
    module.def("wait_for_other_threads", wait_for_other_threads);
    module.def("absent_components", [] { return std::map<std::string, std::string>{ABSENT_COMPONENTS}; });
}
