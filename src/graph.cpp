// The compiled mode's part of the net that needs no outside library: graphs, operators, models and Reference's math.
#include <tensorloader/nn/built_in.ipp>
#include <tensorloader/nn/checkpoint.ipp>
#include <tensorloader/nn/graph.ipp>
#include <tensorloader/nn/graph_data.ipp>
#include <tensorloader/nn/math/loop_math.ipp>
#include <tensorloader/nn/operator.ipp>
#include <tensorloader/nn/session.ipp>
