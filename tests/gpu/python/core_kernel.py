from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch

device = Device(0)
device.set_current()  # @opens
stream = device.create_stream()
options = ProgramOptions(arch=f"sm_{device.arch}")
program = Program('extern "C" __global__ void nothing() {}', code_type="c++", options=options)
kernel = program.compile("cubin").get_kernel("nothing")
memory = device.allocate(1024, stream=stream)
launch(stream, LaunchConfig(grid=1, block=1), kernel)
stream.record().sync()
memory.close()
print("launched")
