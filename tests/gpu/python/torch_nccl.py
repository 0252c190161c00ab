import torch
import torch.distributed as dist

values = torch.ones(8, device="cuda")  # @opens
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=values.device)
dist.all_reduce(values)
dist.barrier()
print(values.tolist())
dist.destroy_process_group()
