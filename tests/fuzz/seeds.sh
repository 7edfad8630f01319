#!/usr/bin/env bash
# seeds.sh FOLDER: writes a few small, valid inputs for each fuzz target into FOLDER/TARGET.
set -euo pipefail
released=$(cd "$(dirname "$0")/../released/files" && pwd)
cd "$1"
mkdir -p checkpoint csv csv_layout datarepo documents idx image megatron npy onnx pnm state token_index tokens

printf 'Title\n\na,b,"c ""d"""\r\n1.5,NA,x\r\n-2e3,"4,000",Y\r\n1234567.12345678,7,"z\n"\r\n3,4,x\n5,6,x\nTotal,1,2\n' >csv/commas
printf '\xef\xbb\xbfsep=;\n;a;b\n0;1,5;TRUE\n1;1.234;false\n' >csv/semicolons
printf '\xff\xfe1\0\t\0002\0\n\0' >csv/utf16
printf '1 2 3\n4 $5 6\n' | gzip >csv/gzip
printf '0,1,2\n9 kg,1.5D+02,None\n10 kg,67000001,caf\xc3\xa9\n7 kg,67000002,cafe\xcc\x81\n' >csv/doubts
cp "$released/csv_layout_v1.txt" csv_layout
printf '{"gst_caps": "other/tensors, format=(string)static, num_tensors=(int)2, dimensions=(string)2:2:1:1.4:1, types=(string)float32.uint16", "total_samples": 2, "sample_size": 24}' >datarepo/two
printf '\0\0\x0b\2\0\0\0\2\0\0\0\2abcdefgh' | tee idx/plain | gzip >idx/gzip
printf "\x93NUMPY\1\0\x3c\0{'descr': '>i2', 'fortran_order': True, 'shape': (2,1,2), }\nabcdefgh" >npy/fortran
printf "\x93NUMPY\2\0\x3a\0\0\0{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }\nabcdefgh" >npy/plain
printf 'P2\n# c\n2 2 300\n1 2 3 4\n' >pnm/plain
printf 'P6 1 2 255\nabcdef' >pnm/raw
printf 'tensorloader-state v1 size=100 seed=42 sampler=shuffle epoch=2 position=30 check=2813338165' >state/line
{ printf '\x88\xd8\x34\1\1\0\0\0\4\0\0\0' && head -c 1012 /dev/zero && printf abcdefgh; } >tokens/llm_c
printf "\x93NUMPY\1\0\x3a\0{'descr': '>i2', 'fortran_order': False, 'shape': (4,), }\nabcdefgh" >tokens/npy
seq 400 | tee tokens/text | iconv -t UTF-32LE >tokens/wide
printf 'MMIDIDX\0\0\1\0\0\0\0\0\0\0\4\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0\0\0\0\0' >token_index/one
cp tokens/* documents
cp token_index/one megatron
{ cat token_index/one && printf '\1'; } >megatron/multimodal
# Each argument becomes 8 bytes.
numbers() { for number; do printf "\\x$(printf %02x "$number")\\0\\0\\0\\0\\0\\0\\0"; done; }
text() { numbers ${#1} && printf %s "$1"; }
{
    echo 'tensorloader-checkpoint v1'
    text "$(<state/line)" && text notes
    numbers 1 && text '"p" [1, 2]'
    numbers 9 5 2 3 0 1 4 # From the seed to the rows.
    numbers 8 1 8 2 8 3 8 4 # The four arrays.
} >checkpoint/small
for model in /usr/share/libonnx-testdata/data/{node,pytorch-converted}/*/model.onnx; do
    cp "$model" "onnx/$(basename "${model%/*}")"
done
