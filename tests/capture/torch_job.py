"""Trains on the CPU with a real PyTorch. Each layer launches on the fake GPU, forward and backward."""

import ctypes
import sys

import torch

cuda = ctypes.CDLL("libcuda.so.1")
strdup = ctypes.CDLL(None).strdup  # records point to the names until the process has ended
strdup.restype = ctypes.c_void_p
kernels = {name: (ctypes.c_int64 * 4)(strdup(name.encode()), 1000) for name in ("forward", "backward", "update")}


class Launch(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        cuda.fake_launch(kernels["forward"], 1, None)
        return x.clone()

    @staticmethod
    def backward(context, gradient):
        cuda.fake_launch(kernels["backward"], 1, None)
        return gradient


def layer(x):
    x = Launch.apply(x @ weight)  # first
    return Launch.apply(x.relu())  # second


weight = torch.eye(8, requires_grad=True)
for step in range(20):
    x = torch.conv2d(torch.ones(2, 3, 9, 17), torch.ones(4, 3, 3, 3), stride=2)
    for _ in range(5):
        x = layer(x)
    x = Launch.apply(x)  # head
    x.sum().backward()
    if sys.argv[1:] == ["nested"]:
        torch.nested.nested_tensor([torch.ones(2), torch.ones(3)]).relu()
    cuda.fake_launch(kernels["update"], 1, None)
    cuda.fake_synchronize()
print(weight.grad.sum().item(), torch.autograd._profiler_enabled())
