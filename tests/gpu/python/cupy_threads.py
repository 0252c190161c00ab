from concurrent.futures import ThreadPoolExecutor

import cupy

ones = cupy.ones((64, 64))  # @opens
cupy.cuda.Device().synchronize()


def work(index):
    with cupy.cuda.Device(0), cupy.cuda.Stream():
        return float((ones @ ones * index).sum() + cupy.fft.fft(ones).real.sum())


with ThreadPoolExecutor(4) as pool:
    print(list(pool.map(work, range(12))))
