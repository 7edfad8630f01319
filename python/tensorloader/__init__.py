"""Feeds training loops with shuffled, transformed batches, under PyTorch, JAX and NumPy.

    import tensorloader as tl

    loader = tl.DataLoader(tl.open_mnist("data"), batch_size=100, sampler=tl.Shuffle(), seed=42,
                           transforms=[tl.on("image", tl.scale(1 / 255))], output="torch")
    for batch in loader:
        train(batch["image"], batch["label"])

The names are those of the C++ library, with options as keyword arguments. docs/python.md is the guide.
"""
from ._batch import Batch, Rejection
from ._columns import TableField
from ._core import (BadSamples, ChunkCache, ChunkCacheStats, CifarPart, CsvColumn, CsvField, CsvLayout, DType, Fit, ImageFormats,
                    Interpolation, LoaderState, LoaderStats, Missing, MnistPart, Residency, Step, Tail, Transform)
from ._csv import CsvTable, open_csv
from ._cuda import DeviceArray
from ._dataset import AnyDataset, array, ragged
from ._derived import (ChannelStatistics, channel_statistics, chunks, column, concat, kfold, lengths, pack, pack_sequences, rename, select,
                       split, subset, transformed, windows, without_bad_samples, zip)
from ._errors import DataWarning, Error
from ._files import (PnmImage, open_cifar, open_datarepo, open_documents, open_files, open_hdf5, open_idx, open_megatron, open_mnist,
                     open_npy, open_npz, open_records, open_tokens, open_webdataset, read_pnm, save_datarepo, save_npy)
from ._functions import filter_rows, from_sequence, generate, map_rows
from ._images import CenterCrop, DamagedImage, ImageFolder, decode_image, decode_mask, more_image_formats, open_image, open_images
from ._loader import DataLoader
from ._options import ByLength, Mixing, Shard
from ._progress import PassProgress, set_progress_handler
from ._rows import ConstRow, Row
from ._samplers import AnySampler, BlockShuffle, ChunkShuffle, EpochInfo, Indices, Mixture, Sampler, Sequential, Shuffle, Weighted
from ._schema import Field, Variable, variable
from ._steps import cast, normalize, on, on_copy, one_hot, pad, reshape, scale, smooth_labels, truncate
from ._tables import categories, from_arrow, open_parquet, open_root
from ._vision_steps import (Fill, RandomResizedCrop, Reflect, adjust_brightness, adjust_contrast, adjust_hue, adjust_saturation,
                            adjust_sharpness, affine, autocontrast, center_crop, channels_first, channels_last, color_jitter, cutout,
                            equalize, follow, gaussian_blur, grayscale, horizontal_flip, maybe, one_of, posterize, rand_augment,
                            random_crop, random_erase, random_flip, random_resized_crop, resize, resize_shorter, solarize, swap_sides,
                            trivial_augment, vertical_flip)

__all__ = ["AnyDataset", "AnySampler", "BadSamples", "Batch", "BlockShuffle", "ByLength", "CenterCrop", "ChannelStatistics", "ChunkCache",
           "ChunkCacheStats", "ChunkShuffle", "CifarPart", "ConstRow", "CsvColumn", "CsvField", "CsvLayout", "CsvTable", "DType",
           "DamagedImage", "DataLoader", "DataWarning", "DeviceArray", "EpochInfo", "Error", "Field", "Fill", "Fit", "ImageFolder",
           "ImageFormats", "Indices", "Interpolation", "LoaderState", "LoaderStats", "Missing", "Mixing", "Mixture", "MnistPart",
           "PassProgress", "PnmImage", "RandomResizedCrop", "Reflect", "Rejection", "Residency", "Row", "Sampler", "Sequential", "Shard",
           "Shuffle", "Step", "TableField", "Tail", "Transform", "Variable", "Weighted", "adjust_brightness", "adjust_contrast",
           "adjust_hue", "adjust_saturation", "adjust_sharpness", "affine", "array", "autocontrast", "cast", "categories", "center_crop",
           "channel_statistics", "channels_first", "channels_last", "chunks", "color_jitter", "column", "concat", "cutout", "decode_image",
           "decode_mask", "equalize", "filter_rows", "follow", "from_arrow", "from_sequence", "gaussian_blur", "generate", "grayscale",
           "horizontal_flip", "kfold", "lengths", "map_rows", "maybe", "more_image_formats", "normalize", "on", "on_copy", "one_hot",
           "one_of", "open_cifar", "open_csv", "open_datarepo", "open_documents", "open_files", "open_hdf5", "open_idx", "open_image",
           "open_images", "open_megatron", "open_mnist", "open_npy", "open_npz", "open_parquet", "open_records", "open_root", "open_tokens",
           "open_webdataset", "pack", "pack_sequences", "pad", "posterize", "ragged", "rand_augment", "random_crop", "random_erase",
           "random_flip", "random_resized_crop", "read_pnm", "rename", "reshape", "resize", "resize_shorter", "save_datarepo", "save_npy",
           "scale", "select", "set_progress_handler", "smooth_labels", "solarize", "split", "subset", "swap_sides", "transformed",
           "trivial_augment", "truncate", "variable", "vertical_flip", "windows", "without_bad_samples", "zip"]
