repo:
  namespace: wavelens
