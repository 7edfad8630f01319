// The compiled mode's part of the component train.
#include <tensorloader/train/net_framework.ipp>
#include <tensorloader/train/training_run.ipp>
