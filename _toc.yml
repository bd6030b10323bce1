format: jb-book
root: book/index
parts:
  - caption: The paper
    chapters:
      - file: book/paper/1-introduction
      - file: book/paper/primer
      - file: book/paper/by-hand
      - file: book/paper/2-markov-model
      - file: book/paper/2-0-conditions
      - file: book/paper/2-1-clustering
      - file: book/paper/2-2-time
      - file: book/paper/2-3-transitions
      - file: book/paper/2-4-best-and-worst
      - file: book/paper/3-continuous-time
      - file: book/paper/3-1-generator
      - file: book/paper/4-summary
      - file: book/scorecard
  - caption: Beyond the paper
    chapters:
      - file: book/beyond/bayes-factor
      - file: book/beyond/dealing
      - file: book/beyond/memory
      - file: book/beyond/observers
      - file: book/beyond/time
      - file: book/beyond/better-model
      - file: book/beyond/open-problems
      - file: book/beyond/your-own-data
  - caption: Appendices
    chapters:
      - file: book/appendix/pair-correlation
      - file: book/appendix/clustering
      - file: book/appendix/scene-content
      - file: book/appendix/atlas
  - caption: Teaching
    chapters:
      - file: book/reference/setup
      - file: book/reference/instructors
      - file: book/assignments/week-1
      - file: book/assignments/week-2
      - file: book/assignments/week-3
  - caption: Reference
    chapters:
      - file: book/reference/running
      - file: book/reference/command
      - file: book/reference/api
      - file: book/reference/helpers
      - file: book/reference/datasets
      - file: book/reference/performance
      - file: book/reference/glossary
      - file: book/reference/bibliography
