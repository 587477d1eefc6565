string kind
Sample sample
