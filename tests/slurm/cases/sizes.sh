#!/bin/bash
# shellcheck disable=SC2016,SC2086,SC2012,SC2154
## each: sizes
shape -N 1 --exclusive
shape -N 1 --exclusive -w n2
shape -N 2 --exclusive -C fast --mem 1G
shape --mem 0
shape -N 2 --mem 0 -n 4
shape -n 24 --mem 8G
shape -n 9
shape -n 33
shape -N 2-4
shape -N 2-4 -n 3
shape -N 2-4 --use-min-nodes
shape -N 2-8 --ntasks-per-node 2
shape -N 5
shape -N 3 -n 2
shape -N 2 -n 5
shape -n 4 --spread-job
shape -n 3 -c 3
shape -n 7 --ntasks-per-node 3
shape --ntasks-per-node 9
shape -N 1 -n 20 -O
shape -N 2 -n 20 -O
shape --mincpus 4
shape --mem 33G
shape --mem-per-cpu 20G -n 2
shape --mem-per-cpu 20G -c 2
shape --gres gpu
shape --gres gpu:0
shape --gres gpu:3
shape --gres gpu:a100:2 -N 2
shape --gres gpu:a100:2 -N 3
shape --gres gpu:a100:1,gpu:v100:1
shape --gres gpu:h100:1
shape --gres fpga:1
shape --gpus a100:2
shape --gpus 5
shape --gpus 7
shape --gpus 1 -N 2
shape --gpus 4 -N 2
shape --gpus-per-node 2 -N 2
shape --gpus-per-node v100:1
shape --gpus-per-task 1 -n 3
shape --gpus-per-task 2 -n 2 -c 4
shape --gpus-per-task 1
shape --gpus-per-socket 1 --sockets-per-node 2
shape --gpus 2 --cpus-per-gpu 3
shape --gpus 2 --mem-per-gpu 4G
shape --gres gpu:2 --mem-per-gpu 4G --cpus-per-gpu 2
shape --gpus 2 --ntasks-per-gpu 2
shape --gpus 2 --cpus-per-gpu 2 -c 2
shape --sockets-per-node 2
shape --sockets-per-node 3
shape --cores-per-socket 4 -N 1
shape --cores-per-socket 5
shape --threads-per-core 1
shape --threads-per-core 2
shape -B 2:2
shape -n 4 --ntasks-per-socket 1
shape -n 4 --ntasks-per-core 1
shape --hint nomultithread -c 2
shape --tmp 1G
