"""A small PyTorch training loop on one GPU."""

import torch


def train(steps: int = 50) -> float:
    torch.manual_seed(0)
    layers = [
        torch.nn.Linear(256, 1024),
        torch.nn.GELU(),
        torch.nn.LayerNorm(1024),
        torch.nn.Linear(1024, 10),
    ]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    inputs, labels = torch.randn(512, 256), torch.randint(10, (512,))
    for _ in range(steps):
        loss = torch.nn.functional.cross_entropy(model(inputs.cuda()), labels.cuda())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss.item()


if __name__ == "__main__":
    print(f"final loss {train():.4f}")
