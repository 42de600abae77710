export const TIMELINE_KEYS: Record<string, string> = {};
