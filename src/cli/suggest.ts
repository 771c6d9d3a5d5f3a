/** " Did you mean …?" for the choice that `word` is most likely a slip for; else "". */
export function didYouMean(word: string, choices: string[]): string {
  const distances = choices.map((choice) =>
    word.length > 2 && choice.startsWith(word) ? 1 : editDistance(word.slice(0, 40), choice)
  );
  const least = Math.min(...distances);
  return least <= 2 && least < word.length
    ? ` Did you mean ${choices[distances.indexOf(least)]}?`
    : "";
}

function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (const letter of from) {
    const next = [row[0]! + 1];
    for (let i = 0; i < to.length; i++) {
      next.push(Math.min(next[i]! + 1, row[i + 1]! + 1, row[i]! + Number(letter !== to[i])));
    }
    row = next;
  }
  return row.at(-1)!;
}
