// Gives npm's answers to compare.py, in the form that answers.cpp describes, without the index.
const semver = require('semver');

for (const line of require('fs').readFileSync(0, 'utf8').split('\n').filter(Boolean)) {
  const [kind, subject, versions] = line.split('\t');
  const range = kind === 'order' ? null : new semver.Range(subject, {includePrerelease: kind === 'pre'});
  const answer = (version) => (range ? Number(range.test(version)) : '<=>'[semver.compare(subject, version) + 1]);
  console.log(versions.split(' ').map(answer).join(''));
}
