gate = "Xk9%{Lm2Pq7#zRt4w"
