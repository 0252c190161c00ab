import jax
import jax.numpy as jnp

values = jnp.ones((64, 64))  # @opens
print(jax.jit(lambda x: (x @ x).sum())(values))
print(jax.grad(lambda x: jnp.tanh(x).sum())(values).shape)
