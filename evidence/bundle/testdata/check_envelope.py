"""Verifies a bundle's envelope with securesystemslib alone, and prints the tree that it is about."""

import hashlib
import json
import sys
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

envelope = Envelope.from_dict(json.loads(Path(sys.argv[1]).read_text()))
public = load_pem_public_key(Path(sys.argv[2]).read_bytes())
key_id = "sha256:" + hashlib.sha256(public.public_bytes_raw()).hexdigest()
envelope.verify([SSlibKey.from_crypto(public, keyid=key_id)], threshold=1)
print(json.loads(envelope.payload)["subject"][0]["digest"]["gitTree"])
