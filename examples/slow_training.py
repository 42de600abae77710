"""Trains a small image classifier on one GPU, as a first draft would. It is slow in several ordinary ways.

wavelens record -- python slow_training.py
wavelens explain
"""

import time

import torch
from torch import nn

CLASSES = 10
SIDE = 64


class Shapes(torch.utils.data.Dataset):
    """Noisy images, each with a bright band whose place gives its class."""

    def __len__(self):
        return 64 * 200

    def __getitem__(self, index):
        generator = torch.Generator().manual_seed(index)
        label = index % CLASSES
        image = torch.rand(3, 2 * SIDE, 2 * SIDE, generator=generator)
        image[:, 12 * label : 12 * label + 8] += 0.5
        image = nn.functional.avg_pool2d(image, 2)
        if index % 3 == 0:
            image = image.flip(2)
        return (image - image.mean()) / image.std(), label


def make_model():
    layers, channels = [], 3
    for width in (64, 128, 256):
        for _ in range(2):
            layers += [nn.Conv2d(channels, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()]
            channels = width
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(channels * (SIDE // 8) ** 2, CLASSES))


def count_correct(scores, labels):
    return sum(scores[i].argmax().item() == labels[i].item() for i in range(len(labels)))


def gradient_norm(model):
    return sum(parameter.grad.norm().item() ** 2 for parameter in model.parameters()) ** 0.5


def train():
    torch.manual_seed(0)
    model = make_model().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    loader = torch.utils.data.DataLoader(Shapes(), batch_size=64, shuffle=True)
    total_loss, correct, largest_norm = 0.0, 0, 0.0
    start = time.perf_counter()
    for images, labels in loader:
        images, labels = images.cuda(), labels.cuda()
        scores = model(images)
        loss = nn.functional.cross_entropy(scores, labels)
        optimizer.zero_grad()
        loss.backward()
        largest_norm = max(largest_norm, gradient_norm(model))
        optimizer.step()
        total_loss += loss.item()
        correct += count_correct(scores, labels)
    torch.cuda.synchronize()
    print(f"loss {total_loss / len(loader):.3f}, accuracy {correct / len(loader.dataset):.1%}")
    print(f"largest gradient norm {largest_norm:.1f}, in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    train()
