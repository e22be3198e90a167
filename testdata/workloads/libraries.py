"""Jobs on other people's models and libraries, with no annotation. Usage: libraries.py JOB [--fixed] [--steps N]

The line marked FAULT is the one that a profiler should name. Weights are random. Prints the median step time.
"""
import argparse
import statistics
import time

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("job", choices=["bert", "gpt2", "llama", "vit", "options", "flax"])
parser.add_argument("--fixed", action="store_true")
parser.add_argument("--steps", type=int, default=30)
args = parser.parse_args()
if args.job not in ("options", "flax"):
    import torch

    torch.manual_seed(0)


def training(model, compute_loss):
    adam = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step():
        compute_loss().backward()
        adam.step()
        adam.zero_grad()
        torch.cuda.synchronize()

    return step


def bert():
    """no-tensor-cores"""
    import transformers

    torch.backends.cuda.matmul.allow_tf32 = args.fixed
    with torch.device("cuda"):
        model = transformers.BertForMaskedLM(transformers.BertConfig(num_hidden_layers=6))
        tokens = torch.randint(30000, (32, 256))
    return training(model, lambda: model(tokens, labels=tokens).loss)  # FAULT: matrix products in float32


def gpt2():
    """unfused-attention"""
    import transformers

    config = transformers.GPT2Config(n_layer=6, n_positions=2048, vocab_size=8192, activation_function="gelu",
                                     attn_implementation="sdpa" if args.fixed else "eager")
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(config).to(torch.bfloat16)
        tokens = torch.randint(8192, (16, 2048))
    return training(model, lambda: model(tokens, labels=tokens).loss)  # FAULT: attention as separate kernels


def llama():
    """launch-bound. A step is one token."""
    import transformers

    config = transformers.LlamaConfig(hidden_size=2048, intermediate_size=5632, num_hidden_layers=12, num_attention_heads=16)
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(config).to(torch.bfloat16).eval()
        tokens = [torch.randint(32000, (1, 128))]
    cache = transformers.DynamicCache()

    @torch.no_grad()
    def step():
        logits = model(tokens[-1], past_key_values=cache).logits  # FAULT: launched one kernel at a time
        tokens.append(logits[:, -1:].argmax(-1))
        return tokens[-1].item()

    return step


def vit():
    """Healthy."""
    import timm

    with torch.device("cuda"):
        model = timm.create_model("vit_base_patch16_224").to(torch.bfloat16)
        pictures, labels = torch.randn(256, 3, 224, 224, dtype=torch.bfloat16), torch.randint(1000, (256,))
    return training(model, lambda: torch.nn.functional.cross_entropy(model(pictures), labels))


def options():
    """fusable-elementwise: Black-Scholes prices in CuPy."""
    import cupy

    def normal(x):
        return 0.5 + 0.5 * cupy.tanh(0.7978846 * (x + 0.044715 * x * x * x))

    def price(spot, strike, years):
        spread = 0.3 * cupy.sqrt(years)
        d = (cupy.log(spot / strike) + 0.065 * years) / spread
        return spot * normal(d) - strike * cupy.exp(-0.02 * years) * normal(d - spread)

    inputs = [cupy.linspace(low, 2 * low, 1 << 26, dtype=cupy.float32) for low in (20, 25, 1)]
    function = cupy.fuse(price) if args.fixed else price
    return lambda: float(function(*inputs).sum())  # FAULT, with the lines that it calls: a kernel for each operation


def flax():
    """Healthy."""
    import jax
    import jax.numpy as jnp
    import optax
    from flax import linen

    model = linen.Sequential([layer for _ in range(4) for layer in (linen.Dense(4096, dtype=jnp.bfloat16), linen.gelu)])
    x = jax.random.normal(jax.random.key(0), (32768, 4096), jnp.bfloat16)
    adam = optax.adam(1e-4)
    weights = model.init(jax.random.key(1), x)
    state = [weights, adam.init(weights)]

    @jax.jit
    def update(weights, moments, x):
        gradients = jax.grad(lambda w: jnp.mean(jnp.square(model.apply(w, x).astype(jnp.float32))))(weights)
        changes, moments = adam.update(gradients, moments)
        return optax.apply_updates(weights, changes), moments

    def step():
        state[:] = jax.block_until_ready(update(*state, x))

    return step


one_step, times = globals()[args.job](), []
for _ in range(args.steps):
    start = time.perf_counter()
    one_step()
    times.append(time.perf_counter() - start)
print(f"step_ms {statistics.median(times) * 1e3:.3f}")
