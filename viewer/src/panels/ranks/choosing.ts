import { navigate } from "../../state/address";
import { idsText } from "../../state/selection";
import { useSession } from "../../state/session";

export type RankRange = [first: number, last: number];

export function ranksText([first, last]: RankRange): string {
  return first === last ? `rank ${first}` : `ranks ${first} to ${last}`;
}

/** Gives a function that selects the tracks of some ranks. */
export function useRankChooser(): (...ranges: RankRange[]) => void {
  const { tracks } = useSession().run;
  return (...ranges) => {
    const isChosen = (rank = -1): boolean => ranges.some(([first, last]) => rank >= first && rank <= last);
    navigate({ tracks: idsText(tracks.flatMap(({ rank }, id) => (isChosen(rank) ? id : []))) });
  };
}

/** A round step between labels that are at least `pixels` apart, where one rank is `pitch` wide. */
export function labelStep(pitch: number, pixels: number): number {
  return 2 ** Math.max(Math.ceil(Math.log2(pixels / pitch)), 0);
}
