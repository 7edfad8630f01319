// The readers and writers of files, other than tables. One whose library was not found is left out.
#include "arrays.hpp"
#include "options.hpp"
#include "waiting.hpp"

#include <tensorloader/io/cifar.hpp>
#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/io/documents.hpp>
#include <tensorloader/io/files.hpp>
#include <tensorloader/io/hdf5.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/images.hpp>
#include <tensorloader/io/megatron.hpp>
#include <tensorloader/io/more_images.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/npz.hpp>
#include <tensorloader/io/pnm.hpp>
#include <tensorloader/io/records.hpp>
#include <tensorloader/io/tokens.hpp>
#include <tensorloader/io/webdataset.hpp>

namespace tensorloader::python {
namespace {

void bind_plain_files(nb::module_& module) {
    module.def("open_npy", [](const Path& path, const std::string& field, const std::string& layout) {
        return aside([=] { return open_npy(path, field, layout); });
    });
    module.def("save_npy", [](const AnyDataset& data, const std::string& field, const Path& path) {
        run_aside([=] { save_npy(data, field, path); });
    });
    module.def("open_cifar",
               [](const Path& folder, CifarPart part) { return aside([=] { return open_cifar(folder, part); }); });
    module.def("open_files", [](const Paths& paths, const std::string& field) {
        return aside([=] { return open_files(paths, field); });
    });
    module.def("open_records", [](const Paths& files, const Schema& schema, Index skip, bool is_big_endian, bool raw) {
        const RecordOptions options{skip, is_big_endian ? std::endian::big : std::endian::little, raw};
        return aside([=] { return open_records(files, schema, options); });
    });
    module.def("read_pnm", [](const Path& path) {
        PnmImage image = aside([=] { return read_pnm(path); });
        return nb::make_tuple(image.shape, image.max_value, array_of(std::move(image.values)));
    });
}

void bind_token_files(nb::module_& module) {
    module.def("open_tokens", [](const Paths& files, Index length, DType type, Index stride, Index skip, bool raw) {
        return aside([=] { return open_tokens(files, {length, type, stride, skip, raw}); });
    });
    module.def("open_documents", [](const Paths& files, const nb::kwargs& given) {
        DocumentOptions options;
        read_option(given, "end_token", options.end_token);
        read_option(given, "start_token", options.start_token);
        read_option(given, "dtype", options.dtype);
        read_option(given, "skip", options.skip);
        read_option(given, "raw", options.raw);
        return aside([=] { return open_documents(files, options); });
    });
    module.def("open_megatron", [](const Paths& prefixes, bool modes) {
        return aside([=] { return open_megatron(prefixes, {modes}); });
    });
}

#ifdef WITH_IMAGES
ImageFolder open_image_folder(const Path& folder, const nb::kwargs& given) {
    ImageOptions options;
    read_option(given, "height", options.height);
    read_option(given, "width", options.width);
    read_option(given, "crop", options.crop);
    read_option(given, "channels", options.channels);
    read_option(given, "check", options.check);
    read_option(given, "classes", options.classes);
    read_option(given, "background", options.background);
    read_option(given, "exif", options.exif);
    read_option(given, "only", options.only);
    read_option(given, "skip_other_images", options.skip_other_images);
    read_option(given, "decode", options.decode);
    read_option(given, "formats", options.formats);
    return aside([=] { return open_images(folder, options); });
}

void bind_images(nb::module_& module) {
    nb::class_<DamagedImage>(module, "DamagedImage")
        .def_ro("path", &DamagedImage::path)
        .def_ro("cause", &DamagedImage::cause);
    nb::class_<ImageFolder, AnyDataset>(module, "ImageFolder")
        .def("classes", &ImageFolder::classes)
        .def("path", &ImageFolder::path)
        .def("label", &ImageFolder::label)
        .def("damaged", &ImageFolder::damaged)
        .def("passed_over", &ImageFolder::passed_over);
    module.def("open_images", open_image_folder);
    module.def("open_image", [](const Path& path, const std::string& field) {
        return aside([=] { return open_image(path, field); });
    });
    module.def("decode_image", [](const nb::kwargs& given) {
        DecodeOptions options;
        read_option(given, "channels", options.channels);
        read_option(given, "exif", options.exif);
        read_option(given, "background", options.background);
        read_option(given, "formats", options.formats);
        return decode_image(options);
    });
    module.def("decode_mask", [](bool exif, const ImageFormats& formats) { return decode_mask({exif, formats}); });
}
#endif

} // namespace

void bind_readers(nb::module_& module) {
    nb::enum_<CifarPart>(module, "CifarPart", "One of CIFAR's two parts.")
        .value("train", CifarPart::train)
        .value("test", CifarPart::test);
    nb::enum_<MnistPart>(module, "MnistPart", "One of MNIST's two parts.")
        .value("train", MnistPart::train)
        .value("test", MnistPart::test);
    nb::class_<ImageFormats>(module, "ImageFormats", "Which formats are read: JPEG and PNG, or more_image_formats().")
        .def(nb::init<>());
    nb::class_<CenterCrop>(module, "CenterCrop").def(nb::init<Index>());
    bind_plain_files(module);
    bind_token_files(module);
#ifdef WITH_IDX
    module.def("open_idx",
               [](const Path& path, const std::string& field) { return aside([=] { return open_idx(path, field); }); });
    module.def("open_mnist", [](const Path& folder, MnistPart part, const std::string& set) {
        return aside([=] { return open_mnist(folder, part, set); });
    });
#endif
#ifdef WITH_NPZ
    module.def("open_npz", [](const Path& path, const std::vector<std::string>& arrays) {
        return aside([=] { return open_npz(path, arrays); });
    });
#endif
#ifdef WITH_DATAREPO
    module.def("open_datarepo", [](const Path& json, const nb::kwargs& given) {
        DatarepoOptions options;
        read_option(given, "names", options.names);
        read_option(given, "data", options.data);
        return aside([=] { return open_datarepo(json, options); });
    });
    module.def("save_datarepo",
               [](const AnyDataset& data, const Path& json) { run_aside([=] { save_datarepo(data, json); }); });
#endif
#ifdef WITH_HDF5
    module.def("open_hdf5", [](const Paths& files, const std::vector<std::string>& names, const ChunkCache& cache) {
        return aside([=] { return open_hdf5(files, names, {cache}); });
    });
#endif
#ifdef WITH_WEBDATASET
    module.def("open_webdataset",
               [](const Paths& files, const std::vector<std::string>& fields, const ChunkCache& cache) {
                   return aside([=] { return open_webdataset(files, {fields, cache}); });
               });
#endif
#ifdef WITH_IMAGES
    bind_images(module);
#endif
#ifdef WITH_MORE_IMAGES
    module.def("more_image_formats", more_image_formats);
#endif
}

} // namespace tensorloader::python
